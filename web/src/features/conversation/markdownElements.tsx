/**
 * Turns Markdown into elements. No HTML is made or read, and an image is only a link, so an
 * agent's text can neither run code nor cause a request. This module is loaded on demand.
 */
import markdownIt, { type Token } from "markdown-it";
import { h, type ComponentChildren, type ComponentType } from "preact";

/** A longer text is shown as it is, since its elements would take seconds to lay out. */
const MAX_MARKDOWN_CHARS = 100_000;
const OPENABLE = /^(https?:\/\/|mailto:)/i;

type CodeBlock = ComponentType<{ code: string; language: string }>;

const parser = markdownIt({ html: false, breaks: true, linkify: true });
// Otherwise a file name such as `main.py` would be taken for an address.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

export function elementsOf(text: string, Code: CodeBlock): ComponentChildren {
  if (text.length > MAX_MARKDOWN_CHARS) return <p class="plain-text">{text}</p>;
  return build(parser.parse(text, {}), Code);
}

function build(tokens: readonly Token[], Code: CodeBlock): ComponentChildren[] {
  const top: ComponentChildren[] = [];
  const open: { token: Token; children: ComponentChildren[] }[] = [];
  const add = (child: ComponentChildren) => (open.at(-1)?.children ?? top).push(child);
  for (const token of tokens) {
    if (token.nesting > 0) open.push({ token, children: [] });
    else if (token.nesting === 0) add(leaf(token, Code));
    else {
      const closed = open.pop()!;
      add(container(closed.token, closed.children));
    }
  }
  return top;
}

function leaf(token: Token, Code: CodeBlock): ComponentChildren {
  switch (token.type) {
    case "inline":
      return build(token.children ?? [], Code);
    case "fence":
    case "code_block":
      return <Code code={token.content.trimEnd()} language={token.info.trim().split(" ")[0]!} />;
    case "code_inline":
      return <code>{token.content}</code>;
    case "image":
      return link(token.attrGet("src"), `Image: ${token.content || token.attrGet("src")}`);
    case "softbreak":
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    default:
      return token.content;
  }
}

/** The tag is one of the parser's own, and never comes from the text. */
function container(token: Token, children: ComponentChildren[]): ComponentChildren {
  const { tag } = token;
  if (token.hidden) return children;
  if (tag === "a") return link(token.attrGet("href"), children);
  if (tag === "ol") return <ol start={Number(token.attrGet("start") ?? 1)}>{children}</ol>;
  // An agent's headings stay out of the page's own outline.
  if (/^h\d$/.test(tag)) return <p data-heading={tag}>{children}</p>;
  if (tag === "table") return <table tabIndex={0}>{children}</table>;
  const align = /left|center|right/.exec(String(token.attrGet("style")))?.[0];
  return h(tag, { "data-align": align }, children);
}

/** The tooltip shows where a link really leads, since its text can say anything. */
function link(address: unknown, children: ComponentChildren): ComponentChildren {
  const href = String(address);
  if (!OPENABLE.test(href)) return <span title={href}>{children}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer noopener">
      {children}
    </a>
  );
}
