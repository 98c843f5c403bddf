/** A piece of code in its syntax colours. It is plain until the highlighter has answered. */
import { useAsync } from "../../ui";
import { highlight } from "./highlight";
import { piecesOf } from "./patchLines";

export function ColoredCode({ code, language }: { code: string; language: string }) {
  const lines = code.split("\n");
  const { value } = useAsync(
    async () => ({ code, colors: language ? await highlight(language, lines) : [] }),
    [code, language],
  );
  if (value?.code !== code || !value.colors.length) return <>{code}</>;
  return lines.map((text, index) => [
    index > 0 && "\n",
    piecesOf({ kind: "same", text, before: 0, after: 0 }, value.colors[index]).map((piece) =>
      piece.scope ? <span data-scope={piece.scope}>{piece.text}</span> : piece.text,
    ),
  ]);
}
