import { toCandidate } from "@fleetward/engine/render/overrides/omissions";
import { describeWithheld, lapsedOn } from "@fleetward/engine/render/withheld";
import { approverAnnotation, isRecorded } from "@fleetward/shared/api/approvals";
import { ANNOTATION, MANAGER } from "@fleetward/shared/api/names";
import { placementKind } from "@fleetward/shared/api/placement";
import { unless } from "@fleetward/shared/kube/api-error";
import { controller, reads } from "@fleetward/shared/runtime/controller";
import type { Ports } from "@fleetward/shared/runtime/ports";
import type { Notifier } from "@fleetward/shared/runtime/table";
import type { DeliveryTable } from "../../tables/deliveries.ts";
import type { WithheldApproval } from "../../tables/omissions.ts";
import type { Reads } from "../../tables/reads.ts";

/** Sends what is withheld once exactly that is approved. The approval is taken off, so that it cannot serve twice. */
export function actOnApprovals(
  ports: Ports,
  { placements, bindings, members, omissions, targets }: Reads<"omissions" | "targets">,
  deliveries: DeliveryTable,
  approvals: Notifier<WithheldApproval>,
): void {
  const approvalOf = (key: string): string | undefined =>
    placements.get(key)?.metadata.annotations?.[ANNOTATION.approvedWithheld];
  const isApproved = (key: string): boolean => approvalOf(key) !== undefined;
  controller(ports, {
    name: "withheld_approval",
    task: "act on an approval",
    inputs: [
      reads(placements, ({ key }) => isApproved(key) && key),
      reads(deliveries, ({ placement }) => isApproved(placement) && placement),
      // No delivery changes when a long rendering ends for a member that is away.
      reads(targets, (key) => isApproved(key) && key),
    ],
    initial: placements.keys().filter(isApproved),
    reconcile: async (key) => {
      const [placement, approval] = [placements.get(key), approvalOf(key)];
      if (!placement || approval === undefined) return;
      const { uid, resourceVersion } = placement.metadata;
      const bound = bindings.of(key).flatMap(({ spec }) => deliveries.get(key, spec.member) ?? []);
      if (describeWithheld(uid, omissions.lost(key), bound)?.token === approval) {
        const approved = lapsedOn(bound).flatMap(({ member: name, target: { rendering, source } }) => {
          const member = members.get(name);
          const manifests = [...rendering.lapsed].flatMap((object) => source.get(object) ?? []);
          return member ? { member, objects: manifests.map((manifest) => toCandidate(manifest, 0)) } : [];
        });
        approvals.notifyOrThrow({ placement: key, approved });
        ports.log.info({ placement: key }, "sending what was withheld, as approved");
        // A new leader may not have rendered the placement yet. Its status says when the approval is out of date.
      } else if (placement.status?.withheld?.token === approval) return;
      if (!isRecorded(placement, "Withheld")) return;
      const annotations = { [ANNOTATION.approvedWithheld]: null, [approverAnnotation("Withheld")]: null };
      const patch = { metadata: { resourceVersion, annotations } };
      const options = { manager: MANAGER.renderer };
      await unless([404, 409], ports.kube.patch(placementKind(key), placement.metadata, patch, options));
    },
  });
}
