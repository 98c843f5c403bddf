/**
 * A name whose trailing number survives truncation, since a fan-out's branches differ only there.
 */
const NUMBERED = /^(.+)(-\d{1,3})$/;

interface Props {
  text: string;
  class?: string;
  title?: string;
}

export function NumberedName({ text, class: extra = "", title }: Props) {
  const [, start = text, number] = NUMBERED.exec(text) ?? [];
  return (
    <span class={`numbered-name ${extra}`} title={title} data-numbered={number}>
      <span class="truncate">{start}</span>
      {number}
    </span>
  );
}
