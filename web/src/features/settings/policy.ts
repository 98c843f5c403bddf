/** Turns the settings' JSON schema into a form, and converts values to and from text. Pure. */
import { humanizeName } from "../../ui/format";
import { joinWords, splitWords } from "../../workspace/commandLine";

export interface JsonSchema {
  $ref?: string;
  $defs?: Record<string, JsonSchema>;
  type?: string;
  description?: string;
  default?: unknown;
  enum?: string[];
  anyOf?: JsonSchema[];
  items?: JsonSchema;
  properties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema | boolean;
  required?: string[];
}

export interface Setting {
  name: string;
  label: string;
  description: string;
  /** `words` is a list of strings, written as a command line. */
  kind: "switch" | "choice" | "number" | "text" | "words" | "json";
  choices: string[];
  default: unknown;
  required: boolean;
}

export interface FormSection {
  name: string;
  title: string;
  description: string;
  /** True if the section holds any number of named tables, each with these settings. */
  keyed: boolean;
  settings: Setting[];
}

function kindOf({ enum: choices, type, items }: JsonSchema): Setting["kind"] {
  if (choices) return "choice";
  if (type === "boolean") return "switch";
  if (type === "number" || type === "integer") return "number";
  if (type === "array" && (items?.type === "string" || items?.enum)) return "words";
  return type === "string" ? "text" : "json";
}

export function sectionsOf(root: JsonSchema): FormSection[] {
  const resolve = (schema: JsonSchema): JsonSchema => {
    const real = schema.anyOf?.filter(({ type }) => type !== "null");
    const inner = real?.length === 1 ? real[0] : root.$defs?.[schema.$ref?.split("/").at(-1) ?? ""];
    return inner ? { ...resolve(inner), ...schema } : schema;
  };
  return Object.entries(resolve(root).properties ?? {}).map(([name, outer]) => {
    const each = outer.additionalProperties;
    const table = resolve(typeof each === "object" ? each : outer);
    const settings = Object.entries(table.properties ?? {}).map(([key, given]) => {
      const schema = resolve(given);
      return {
        name: key,
        label: humanizeName(key),
        description: schema.description ?? "",
        kind: kindOf(schema),
        choices: schema.enum ?? [],
        default: schema.default ?? null,
        required: !!table.required?.includes(key),
      };
    });
    const description = table.description?.split("\n\n")[0] ?? "";
    return {
      name,
      title: humanizeName(name),
      description,
      keyed: typeof each === "object",
      settings,
    };
  });
}

export function matches(section: FormSection, setting: Setting, query: string): boolean {
  const text =
    `${section.name}.${setting.name} ${setting.label} ${setting.description}`.toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

export function settingToText({ kind }: Setting, value: unknown): string {
  if (value === null || value === undefined) return "";
  if (kind === "words") return joinWords(value as string[]);
  return typeof value === "string" && kind !== "json" ? value : JSON.stringify(value);
}

/** Parses a field's text. Null means the default. Throws if the text is of the wrong kind. */
export function settingFromText({ kind }: Setting, text: string): unknown {
  if (kind === "text" || kind === "choice") return text;
  if (kind === "words") return splitWords(text);
  if (!text.trim()) return null;
  if (kind === "number" && Number.isFinite(Number(text))) return Number(text);
  if (kind === "number") throw new Error(`“${text}” is not a number.`);
  try {
    return JSON.parse(text);
  } catch {
    throw new Error('Write this as JSON, such as {"NAME": "value"}.');
  }
}
