/** The page's link to the hub: the connection, calls, and collections as signals. */
export { call, callForData, callWithData, stream, type OpenStream } from "./calls";
export { collection, loaded } from "./collections";
export { connection, outdated, reconnectNow, connect, type ConnectionState } from "./connection";
export { reachable } from "./hosts";
export { ownDeviceId, signInError } from "./session";
export { settings, terminal, terminals } from "./terminals";
export { useStream } from "./useStream";
export { LinkError, messageOf, type Handlers } from "./wire";
