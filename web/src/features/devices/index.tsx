/** Pairing other devices, and signing them out. */
import { QrCode, Smartphone } from "lucide-preact";
import { openPage } from "../../workspace/navigation";
import { registerAction, registerSettingsSection, registerSlot } from "../../workspace/registry";
import { Devices } from "./Devices";
import { pair } from "./pairing";
import { openTappedNotices, PushOffer } from "./push";

export function installDevices(): void {
  registerSettingsSection({ id: "web", title: "Web", component: Devices });
  registerSlot("phone-inbox", { id: "push", component: PushOffer });
  openTappedNotices();
  registerAction({
    id: "devices.open",
    title: "Signed-in devices",
    icon: Smartphone,
    keywords: "tokens revoke sign out",
    run: () => openPage("settings", { section: "web" }),
  });
  registerAction({
    id: "devices.pair",
    title: "Pair a phone…",
    icon: QrCode,
    keywords: "qr device",
    run: pair,
  });
}
