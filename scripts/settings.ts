import { readFileSync, writeFileSync } from "node:fs";
import {
  manualFile,
  renderManual,
  renderSchema,
  renderWorkflowSchema,
  schemaFile,
  workflowSchemaFile,
} from "./settings-reference.ts";

writeFileSync(schemaFile, renderSchema());
writeFileSync(workflowSchemaFile, renderWorkflowSchema());
writeFileSync(manualFile, renderManual(readFileSync(manualFile, "utf8")));
