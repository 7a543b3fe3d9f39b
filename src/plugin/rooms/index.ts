export { presentTranscript } from "./transcript.ts";
