/** The part of a logger that the hub's logic uses. Pino fits it. */
export interface Log {
  error(details: object, message: string): void;
}
