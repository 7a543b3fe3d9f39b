import { createKeyedQueue } from "../../contract/keyed-queue.ts";

/** One queue for the process, because OpenCode makes a plugin instance for each directory and they share repositories. */
export const exclusively = createKeyedQueue();
