import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { oldestVersions } from "../../src/client/opencode-versions.ts";

function installation(version: string) {
  const folder = fileURLToPath(new URL(`../../node_modules/.cache/opencode-${version}`, import.meta.url));
  return { version, folder, bin: join(folder, "node_modules", ".bin") };
}

/** `npm run test:slow` installs these. */
export const olderOpenCodes = { oldest: installation(oldestVersions[1]), tooOld: installation("1.14.48") };
