import { Option, type Command } from "commander";
import { collectLabel, duration, parseHubAddress, parseMemberGlob, wholeNumber } from "../flags/values.ts";
import { outputOption } from "../terminal/output.ts";
import { onHub, withHub } from "./action.ts";

const DAY_MS = 86_400_000;
/** Each use is recorded in the token's Secret, which holds 1 MiB. */
const MAX_USES = 1000;

export function addTokenCommands(program: Command): void {
  const token = program.command("token").description("on the hub: manage the tokens that clusters join with");

  token
    .command("create")
    .description("print a new join token")
    .requiredOption(
      "--name <name-or-glob>",
      "the name that a member must join under, such as eu-1 or 'eu-*'",
      parseMemberGlob,
    )
    .option(
      "--address <host:port>",
      "where members reach the hub (default: the hub's own address)",
      parseHubAddress,
    )
    .addOption(
      new Option("--ttl <time>", "how long the token works").argParser(duration(1000)).default(DAY_MS, "24h"),
    )
    .option(
      "--uses <count>",
      `how many clusters may join with it, up to ${MAX_USES}`,
      wholeNumber(1, MAX_USES),
      1,
    )
    .option("--label <key=value>", "a label that its members start with; repeatable", collectLabel)
    .option("--declared", "admit only declared members; without it, a pattern admits only names that are not")
    .option("--system-trust", "have members verify the hub by public CAs, for a proxy that ends TLS")
    .addOption(outputOption())
    .action(onHub(async () => (await import("../tokens/tokens.ts")).createToken));

  token
    .command("list")
    .description("list the join tokens, without their secrets")
    .addOption(outputOption())
    .action(onHub(async () => (await import("../tokens/tokens.ts")).listTokens));

  token
    .command("revoke")
    .description("stop a token from working; members that joined with it stay")
    .argument("<id-or-token>", "the token's id, or the whole token")
    .action(async (text: string, _flags, command: Command) => {
      const { revokeToken, tokenId } = await import("../tokens/tokens.ts");
      const id =
        tokenId(text) ??
        command.error("that is neither a token's id nor a whole token; see `fleetward token list`");
      await withHub(command, (kube, { namespace }) => revokeToken(kube, id, namespace));
    });
}
