/** Pairing other devices, and signing them out. */
import { QrCode, Smartphone } from "lucide-preact";
import { openPage } from "../../workspace/navigation";
import { registerAction, registerSettingsSection } from "../../workspace/registry";
import { Devices, pair } from "./Devices";

export function installDevices(): void {
  registerSettingsSection({ id: "web", title: "Web", component: Devices });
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
