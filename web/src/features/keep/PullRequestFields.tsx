/** The title and the description of a pull request, and whether it is a draft. */
import { Checkbox, TextArea, TextField } from "../../ui";

interface PullRequestForm {
  title: string;
  body: string;
  draft: boolean;
}

export function PullRequestFields(props: {
  rows: number;
  value: PullRequestForm;
  onValue: (value: PullRequestForm) => void;
}) {
  const field = <Key extends keyof PullRequestForm>(key: Key) => ({
    value: props.value[key],
    onValue: (value: PullRequestForm[Key]) => props.onValue({ ...props.value, [key]: value }),
  });
  return (
    <>
      <TextField label="Pull request title" {...field("title")} />
      <TextArea label="Description" rows={props.rows} {...field("body")} />
      <Checkbox label="It is a draft" {...field("draft")} />
    </>
  );
}
