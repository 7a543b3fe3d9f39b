import { readFileSync, writeFileSync } from "node:fs";
import { manualFile, renderManual, renderSchema, schemaFile } from "./settings-reference.ts";

writeFileSync(schemaFile, renderSchema());
writeFileSync(manualFile, renderManual(readFileSync(manualFile, "utf8")));
