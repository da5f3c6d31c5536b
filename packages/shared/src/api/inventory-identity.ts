import { INVENTORY_GROUP } from "./inventory-reading.ts";

/** A user of the hub, as its API server describes one. */
export interface UserInfo {
  username: string;
  uid?: string | undefined;
  groups?: string[] | undefined;
  extra?: Record<string, string[]> | undefined;
}

/** The life of a reader's token, which is the shortest that an API server grants. */
export const READER_TOKEN_SECONDS = 600;

/** How the audiences that name a reader begin. An extra goes on with its key, a space and one value. */
export const NAMING = { user: "user:", uid: "uid:", group: "group:", extra: "extra:" } as const;

/**
 * The audiences of a token that names its reader. They are the only part of a ServiceAccount's token that its
 * requester chooses and the API server signs. The readers' guard refuses a request that names anyone else.
 */
export function audiencesNaming({ username, uid = "", groups = [], extra = {} }: UserInfo): string[] {
  return [
    INVENTORY_GROUP,
    NAMING.user + username,
    NAMING.uid + uid,
    ...groups.map((group) => NAMING.group + group),
    ...Object.entries(extra).flatMap(([key, values]) =>
      values.map((value) => `${NAMING.extra}${key} ${value}`),
    ),
  ];
}

/** The reverse of `audiencesNaming`. Gives undefined for audiences that it could not have made. */
export function userNamedBy(audiences: readonly string[]): UserInfo | undefined {
  const after = (prefix: string): string[] =>
    audiences.filter((one) => one.startsWith(prefix)).map((one) => one.slice(prefix.length));
  const extra = new Map<string, string[]>();
  for (const pair of after(NAMING.extra)) {
    const [key = "", ...words] = pair.split(" ");
    extra.set(key, [...(extra.get(key) ?? []), words.join(" ")]);
  }
  const user = {
    username: after(NAMING.user)[0] ?? "",
    uid: after(NAMING.uid)[0],
    groups: after(NAMING.group),
    extra: Object.fromEntries(extra),
  };
  const differing = new Set(audiencesNaming(user)).symmetricDifference(new Set(audiences));
  return user.username && differing.size === 0 ? user : undefined;
}
