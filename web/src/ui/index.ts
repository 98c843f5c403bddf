/**
 * The general components that every screen is made of. They know nothing of terminals or the hub.
 */
import "./tokens.css";
import "./base.css";
import "./controls.css";
import "./overlays.css";

export { arrowsMoveAmong } from "./arrowKeys";
export { choose, confirm, prompt } from "./prompts";
export { Badge, Button, IconButton, type Icon, type Tone } from "./Button";
export { clickGuardSeconds, takesClicks, useClickGuard } from "./clickGuard";
export { now } from "./clock";
export { Dialog, openDialogs, showDialog } from "./Dialog";
export { Checkbox, Select, TextArea, TextField } from "./fields";
export { baseName, byteSize, humanizeName, plural, shortDuration, shortPath } from "./format";
export { FormDialog, useForm } from "./FormDialog";
export { cancelDrags, trackDrag, useAsync, useDraft, useSize } from "./hooks";
export { showMenu, type MenuEntry, type MenuItem } from "./Menu";
export { NumberedName } from "./NumberedName";
export { RelativeTime } from "./RelativeTime";
export { Splitter } from "./Splitter";
export { Banner, ErrorBoundary, Empty, ErrorState, Loading, messageOf } from "./states";
export { attempt, copyText, toast, Toasts } from "./toast";
export { TabList } from "./TabList";
export { VirtualList } from "./VirtualList";
