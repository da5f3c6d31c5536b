import * as z from "zod";
import { parseAs } from "../data/json.ts";
import { UserError } from "../errors.ts";
import { secretValue, type DataObject } from "../kube/resource.ts";

export interface Credentials {
  /** The value of an Authorization header. */
  basic?: string | undefined;
  ca?: string | undefined;
}

const login = z.object({ auth: z.base64(), username: z.string(), password: z.string() }).partial();
const dockerConfig = z.object({ auths: z.record(z.string(), login) });

function basicOf({ auth, username, password }: z.infer<typeof login>): string | undefined {
  if (username === undefined || password === undefined) return auth && `Basic ${auth}`;
  // A value that came from a file usually ends in a line break.
  const pair = [username, password].map((text) => text.replace(/\r?\n$/, "")).join(":");
  return `Basic ${Buffer.from(pair).toString("base64")}`;
}

function hostOf(server: string): string {
  return server
    .replace(/^\w+:\/\//, "")
    .replace(/\/.*/s, "")
    .replace(/^(index|registry-1)\.(?=docker\.io$)/, "");
}

/** What a Secret has for one host. */
export function credentialsFor(secret: DataObject | undefined, host: string): Credentials {
  if (!secret) return {};
  const value = (key: string): string | undefined => secretValue(secret, key);
  const auths = Object.entries(parseAs(dockerConfig, value(".dockerconfigjson") ?? "")?.auths ?? {});
  const docker = auths.find(([server]) => hostOf(server) === hostOf(host))?.[1];
  const basic = basicOf(docker ?? { username: value("username"), password: value("password") });
  const ca = value("ca.crt");
  if (basic || ca) return { basic, ca };
  throw new UserError(
    `the Secret ${secret.metadata.name} has no credentials for ${host}; give it username and password, .dockerconfigjson or ca.crt`,
  );
}
