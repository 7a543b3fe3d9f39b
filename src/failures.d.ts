export * from "./host/failures/index.ts";
