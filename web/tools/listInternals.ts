/** Prints as JSON the members that the given files declare, for test_xterm_internals.py. */
import ts from "typescript";
import type { Declarations, Member } from "../src/terminal/xterm/testing/checkInternals";

const files = process.argv.slice(2);
const lib = ["lib.es2023.d.ts", "lib.dom.d.ts"];
const program = ts.createProgram(files, { strict: true, noResolve: true, types: [], lib });
const checker = program.getTypeChecker();
const sources = files.map((file) => program.getSourceFile(file)!);
const listed = new Set<ts.Node>();

function membersOf(type: ts.Type): Record<string, Member> {
  const entries = type.getProperties().map((property): [string, Member] => {
    for (const declaration of property.declarations ?? []) listed.add(declaration);
    const ours = property.getJsDocTags().some((tag) => tag.name === "ours");
    return [property.name, { ours, ...describeType(checker.getTypeOfSymbol(property)) }];
  });
  return Object.fromEntries(entries);
}

function describeType(type: ts.Type): Omit<Member, "ours"> {
  const kinds = [...new Set((type.isUnion() ? type.types : [type]).map(kindOf))];
  const defined = type.getNonNullableType();
  const declaration = defined.getSymbol()?.declarations?.[0];
  if (!declaration || !sources.includes(declaration.getSourceFile())) return { kinds };
  if (ts.isInterfaceDeclaration(declaration)) return { kinds, shape: declaration.name.text };
  return ts.isTypeLiteralNode(declaration) ? { kinds, shape: membersOf(defined) } : { kinds };
}

/** What `typeof` gives for a value of this type. */
function kindOf(type: ts.Type): string {
  if (type.flags & ts.TypeFlags.NumberLike) return "number";
  if (type.flags & ts.TypeFlags.StringLike) return "string";
  if (type.flags & ts.TypeFlags.BooleanLike) return "boolean";
  if (type.flags & ts.TypeFlags.Undefined) return "undefined";
  if (type.flags & ts.TypeFlags.Object) return type.getCallSignatures()[0] ? "function" : "object";
  throw new Error(`A member of type ${checker.typeToString(type)} cannot be checked.`);
}

/** Throws for a member that the walk missed, such as one in a method's inline return type. */
function requireListed(node: ts.Node): void {
  if ((ts.isPropertySignature(node) || ts.isMethodSignature(node)) && !listed.has(node)) {
    throw new Error(`Declare "${node.getText()}" in an interface, so that it can be checked.`);
  }
  ts.forEachChild(node, requireListed);
}

const declarations: Declarations = {};
for (const node of sources.flatMap((source) => source.statements)) {
  if (ts.isInterfaceDeclaration(node)) {
    declarations[node.name.text] = membersOf(checker.getTypeAtLocation(node));
  }
}
sources.forEach(requireListed);
console.log(JSON.stringify(declarations));
