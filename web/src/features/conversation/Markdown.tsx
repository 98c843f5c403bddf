/** An agent's text, as Markdown once the parser has loaded, and as plain text until then. */
import { signal } from "@preact/signals";
import { Copy } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { copyText, IconButton } from "../../ui";
import { ColoredCode } from "../diff";
import "./markdown.css";
import type { elementsOf } from "./markdownElements";

const render = signal<typeof elementsOf | null>(null);
let loading: Promise<void> | undefined;

/** It never fails. If the parser cannot be fetched, texts stay plain. */
export function loadMarkdown(): Promise<void> {
  return (loading ??= import("./markdownElements").then(
    (module) => void (render.value = module.elementsOf),
    () => void (loading = undefined),
  ));
}

export function Markdown({ text }: { text: string }) {
  const elements = useMemo(() => {
    void loadMarkdown();
    return render.value?.(text, CodeBlock) ?? <p class="plain-text">{text}</p>;
  }, [text, render.value]);
  return <div class="markdown">{elements}</div>;
}

function CodeBlock({ code, language }: { code: string; language: string }) {
  return (
    <div class="code-block">
      <pre>
        <ColoredCode code={code} language={language} />
      </pre>
      <IconButton icon={Copy} label="Copy the code" onClick={() => void copyText(code)} />
    </div>
  );
}
