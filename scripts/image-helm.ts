// For the Dockerfile. `download FOLDER` puts the pinned Helm there, and `check FOLDER` fails on any other.
import { checkHelm, downloadHelm } from "../packages/sandbox/src/tools/helm-release.ts";
import { UserError } from "../packages/shared/src/errors.ts";

try {
  const [step, folder] = process.argv.slice(2);
  if (step === "download" && folder) await downloadHelm(folder, { progress: console.error });
  else if (step === "check" && folder) await checkHelm(folder);
  else throw new UserError("write download or check, and a folder");
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
}
