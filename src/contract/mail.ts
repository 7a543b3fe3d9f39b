import { z } from "zod";

export const MailContent = z.object({ kind: z.literal("mail") });
export type MailContent = z.infer<typeof MailContent>;
