// Finds or fetches the Kubernetes tools, and links them into the folder given as the argument.
import { ensureTools, linkPrograms } from "../packages/sandbox/src/tools/install.ts";
import { UserError } from "../packages/shared/src/errors.ts";

try {
  const [folder] = process.argv.slice(2);
  if (folder === undefined) throw new UserError("name the folder for the links");
  linkPrograms(await ensureTools({ progress: console.error }), folder);
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
}
