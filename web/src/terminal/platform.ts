/** Whether this is an Apple device, where shortcuts use the Command key. */
export const IS_MAC = /Mac|iPhone|iPad/.test(navigator.platform);
