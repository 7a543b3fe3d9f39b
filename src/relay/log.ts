/** The part of a logger that the hub's logic uses. Pino fits it. */
export interface Log {
  info(details: object, message: string): void;
  error(details: object, message: string): void;
}
