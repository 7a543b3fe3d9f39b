export * from "./plugin/failures/index.ts";
