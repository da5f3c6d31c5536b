import { reportFailure } from "./terminal/failure.ts";
import { createProgram } from "./program.ts";

// A reader such as `head` may close a pipe early, and that is not a failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  process.exit(error.code === "EPIPE" ? process.exitCode : reportFailure(error));
});
// With nobody left to read the progress, a command still has to finish what it began.
process.stderr.on("error", () => undefined);
process.on("uncaughtException", (error) => process.exit(reportFailure(error)));

try {
  await createProgram().parseAsync();
} catch (error) {
  process.exitCode = reportFailure(error);
}
