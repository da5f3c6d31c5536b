import type { KubeObject } from "@fleetward/shared/kube/resource";
import { describe, expect } from "vitest";
import { hub, member1, member2, members } from "../harness/fleet.ts";
import { memberCluster } from "../harness/objects.ts";
import { SETTLING_MS } from "../harness/steps.ts";
import { test } from "../harness/test.ts";
import { throughout } from "../harness/waiting.ts";
import { releasedNamespace } from "./scenario.ts";
import { SCENARIOS } from "./scenarios/index.ts";
import { causeDrift, copiesAreSealed } from "./stored-copies.ts";
import { installRelease, releasedCommand, upgrade } from "./versions.ts";
import { Witness } from "./witness.ts";

const namespaces = SCENARIOS.map(({ namespace }) => namespace);
const witnesses = members.map((site) => new Witness(site, namespaces));

async function expectNoHarm(removed?: KubeObject[]): Promise<void> {
  expect((await Promise.all(witnesses.map((witness) => witness.harm(removed)))).flat()).toEqual([]);
}

/** The checks that follow each step of the upgrade. */
function everythingCarriesOn(value: string): void {
  for (const { name, holds, edit } of SCENARIOS) {
    test.concurrent(`${name} carries on`, async () => {
      await holds();
      await edit?.(value);
      // At first a status may still be the earlier agent's, and a wrong removal may still be on its way.
      await throughout(SETTLING_MS, holds);
    });
  }
  test("nothing on a member was deleted, recreated or restarted", () => expectNoHarm());
}

describe("the release", () => {
  test("starts a hub and two members", async () => {
    await installRelease(hub);
    await Promise.all(
      members.map(async (site) => {
        const token = await releasedCommand(["token", "create"]);
        await installRelease(site, { token: token.trim() });
        await hub.seesCondition(memberCluster(site.name), "Ready");
      }),
    );
    await hub.apply(...namespaces.map(releasedNamespace));
  });

  for (const { name, make, holds } of SCENARIOS) {
    test.concurrent(`makes ${name}`, async () => {
      await make();
      await holds();
    });
  }
  test("leaves objects on the members to compare with", () => expectNoHarm());
});

describe("the new hub, with released members", () => {
  test("starts", () => upgrade(hub));
  everythingCarriesOn("new-hub");
});

describe("the first new member", () => {
  test("repairs drift from the release's stored copies while the hub is away", async () => {
    await copiesAreSealed(member1);
    await hub.agent.stop();
    await member1.agent.stop();
    const originals = await causeDrift(member1);
    expect(originals).not.toEqual([]);
    await upgrade(member1);
    for (const original of originals) await member1.sees(original, { data: original.data });
    await hub.agent.start();
  });
  everythingCarriesOn("one-new-member");
});

describe("the second new member", () => {
  test("starts while the hub runs", () => upgrade(member2));
  everythingCarriesOn("all-new");
});

describe("the upgraded fleet", () => {
  for (const { name, finish } of SCENARIOS) {
    if (finish) test.concurrent(`goes on with ${name}`, finish);
  }
  test("has lost only what a person approved", () =>
    expectNoHarm(SCENARIOS.flatMap(({ removes = [] }) => removes)));
});
