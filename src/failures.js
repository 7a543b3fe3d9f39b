// The `./failures` export.
import { importSource } from "./import-source.js";

export const { classifyFailure, sanitize } = await importSource("host/failures/index.ts");
