/** A form field for choosing a host. It is hidden when there is only one. */
import { collection } from "../link";
import { Select } from "../ui";
import { hostName } from "../workspace/derived";

export function HostField(props: { value: string; onValue: (location: string) => void }) {
  const options = [...collection("hosts").value.keys()].map((value) => ({
    value,
    label: hostName(value),
  }));
  return options.length > 1 ? <Select label="Host" options={options} {...props} /> : null;
}
