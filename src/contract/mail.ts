import { z } from "zod";

/** The most that one turn is given to read. A single message that is longer is cut, with a pointer to the rest. */
export const MAIL_BYTES_PER_TURN = 96 * 1024;

/** Names a range of a session's mailbox instead of holding the texts, so that a long queue stays small. */
export const MailContent = z.object({
  kind: z.literal("mail"),
  first: z.number(),
  last: z.number(),
  /** About how long the prompt will be. */
  bytes: z.number(),
  /** How often OpenCode has failed to start a turn with it. */
  failures: z.number().optional(),
});
export type MailContent = z.infer<typeof MailContent>;
