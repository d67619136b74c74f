// Starts Firefox. Playwright drives its own build in its own way, and a stock one by WebDriver BiDi.

import { type Browser, firefox } from "@playwright/test";
import { setting } from "./settings";

export function launchFirefox(): Promise<Browser> {
  const executablePath = setting("FEEDEX_FIREFOX");
  const channel = executablePath === firefox.executablePath() ? undefined : "moz-firefox";
  return firefox.launch({ executablePath, channel });
}
