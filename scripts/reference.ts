import { writeFileSync } from "node:fs";
import { referenceFiles } from "./reference-files.ts";

for (const [file, content] of Object.entries(referenceFiles)) {
  writeFileSync(file, content);
  console.log(`Wrote ${file}`);
}
