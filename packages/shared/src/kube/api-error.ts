import { recordsAt, stringAt } from "../data/json.ts";
import { truncate } from "../errors.ts";

/** A refusal by an API server. */
export class ApiError extends Error {
  readonly status: number;
  /** The Status object's reason, such as `Conflict` or `Invalid`. */
  readonly reason: string;
  readonly causes: { reason: string; field: string; message: string }[];
  /** The Status object itself, where the server sent one. */
  readonly body: unknown;

  constructor(status: number, body: unknown) {
    const said = stringAt(body, "message") ?? (typeof body === "string" ? truncate(body.trim(), 200) : "");
    super(
      status === 401
        ? "the API server refused the credentials (401); log in again or check the kubeconfig"
        : said || `the API server answered ${status}`,
    );
    this.status = status;
    this.body = body;
    this.reason = stringAt(body, "reason") ?? "";
    this.causes = recordsAt(body, "details", "causes").map((cause) => ({
      reason: stringAt(cause, "reason") ?? "",
      field: stringAt(cause, "field") ?? "",
      message: stringAt(cause, "message") ?? "",
    }));
  }
}

/** No answer came from an API server. The request may still have been carried out. */
export class UnreachableError extends Error {}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** The result of a request, or undefined if the server answers with one of these statuses. */
export async function unless<T>(statuses: number[], request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (hasStatus(error, ...statuses)) return undefined;
    throw error;
  }
}
