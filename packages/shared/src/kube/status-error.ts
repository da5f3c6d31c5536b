import { printable } from "../data/display.ts";
import { truncate } from "../errors.ts";

const REASONS = {
  400: "BadRequest",
  401: "Unauthorized",
  403: "Forbidden",
  404: "NotFound",
  405: "MethodNotAllowed",
  409: "Conflict",
  429: "TooManyRequests",
  503: "ServiceUnavailable",
} as const;

/** A refusal in the form that Kubernetes clients understand. */
export class StatusError extends Error {
  readonly code: keyof typeof REASONS;

  constructor(code: keyof typeof REASONS, message: string) {
    super(truncate(printable(message), 1000));
    this.code = code;
  }

  get body(): object {
    const { code, message } = this;
    return {
      apiVersion: "v1",
      kind: "Status",
      metadata: {},
      status: "Failure",
      reason: REASONS[code],
      code,
      message,
    };
  }
}
