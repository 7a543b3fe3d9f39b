import { readFileSync, writeFileSync } from "node:fs";
import { manualFile, renderManual } from "./diagrams-manual.ts";

writeFileSync(manualFile, renderManual(readFileSync(manualFile, "utf8")));
