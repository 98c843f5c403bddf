// Earlier releases gave OpenCode this path. Running agents, their children's environments and
// users' profiles may still hold it.
export { Moorage } from "./opencode/plugin.js";
