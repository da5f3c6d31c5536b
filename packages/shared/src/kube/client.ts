import { toApplyBody, type JsonRecord } from "../data/json.ts";
import { unless } from "./api-error.ts";
import {
  collectionPath,
  objectPath,
  type KubeObject,
  type ObjectMeta,
  type ObjectName,
  type Resource,
} from "./resource.ts";
import type { Call, Transport } from "./transport.ts";

export interface ListOptions {
  namespace?: string | undefined;
  labelSelector?: string | undefined;
  fieldSelector?: string | undefined;
  /** Asks for each object's metadata alone. */
  metadataOnly?: boolean;
  /** Roughly how much JSON to ask for at a time. */
  pageBytes?: number;
  signal?: AbortSignal;
}

export interface Page<T> {
  items: T[];
  resourceVersion: string;
  /** Whether another page follows. */
  more: boolean;
}

export interface WriteOptions {
  manager?: string;
  dryRun?: boolean;
}

type ApplyOptions = WriteOptions & { manager: string };

export interface DeleteOptions {
  /** Deletes only this incarnation of the object; another gives 409. */
  uid?: string | undefined;
  resourceVersion?: string | undefined;
  propagationPolicy?: "Background" | "Foreground" | "Orphan";
}

/** What a write sends. `apiVersion` and `kind` come from the resource. */
export interface Body {
  metadata: ObjectMeta;
  [field: string]: unknown;
}

/** An apply with this resource version creates the object, or gives 409 if it exists: no object has it. */
export const ONLY_IF_ABSENT = "1";

const MAX_PAGE_ITEMS = 500;
const FIRST_PAGE_ITEMS = 20;
const PAGE_BYTES = 2 << 20;

export function metadataAccept(kind: "PartialObjectMetadata" | "PartialObjectMetadataList"): string {
  return `application/json;as=${kind};g=meta.k8s.io;v=v1,application/json`;
}

/** A Kubernetes client that passes objects as raw JSON, so that no field is lost to a typed model. */
export class KubeClient {
  readonly transport: Transport;

  constructor(transport: Transport) {
    this.transport = transport;
  }

  /** The namespace of the kubeconfig's context, or of the pod. */
  get namespace(): string | undefined {
    return this.transport.namespace;
  }

  close(): void {
    this.transport.close();
  }

  request<T = unknown>(call: Call): Promise<T> {
    return this.transport.request(call) as Promise<T>;
  }

  /** The object, or undefined when it does not exist. */
  get<T extends KubeObject>(resource: Resource<T>, name: ObjectName): Promise<T | undefined> {
    return unless([404], this.request<T>({ method: "GET", path: objectPath(resource, name) }));
  }

  /** Lists in pages, sized so that large objects do not fill the memory. */
  async *pages<T extends KubeObject>(
    resource: Resource<T>,
    options: ListOptions = {},
  ): AsyncGenerator<Page<T>> {
    const { namespace, labelSelector, fieldSelector, metadataOnly, pageBytes = PAGE_BYTES, signal } = options;
    let limit = metadataOnly ? MAX_PAGE_ITEMS : FIRST_PAGE_ITEMS;
    let next: string | undefined;
    do {
      const page = await this.request<{
        items?: T[] | null;
        metadata: { resourceVersion: string; continue?: string };
      }>({
        method: "GET",
        path: collectionPath(resource, namespace),
        query: { limit: String(limit), continue: next, labelSelector, fieldSelector },
        accept: metadataOnly ? metadataAccept("PartialObjectMetadataList") : undefined,
        cutsDeep: true,
        signal,
      });
      const type = { apiVersion: resource.apiVersion, kind: resource.kind };
      const items = (page.items ?? []).map((item) => ({ ...type, ...item, ...type }));
      next = page.metadata.continue || undefined;
      if (next && items.length > 0) {
        const sample = items.slice(-FIRST_PAGE_ITEMS);
        const fitting = Math.floor((pageBytes * sample.length) / JSON.stringify(sample).length);
        limit = Math.max(1, Math.min(MAX_PAGE_ITEMS, limit * 5, fitting));
      }
      yield { items, resourceVersion: page.metadata.resourceVersion, more: next !== undefined };
    } while (next);
  }

  async list<T extends KubeObject>(resource: Resource<T>, options: ListOptions = {}): Promise<T[]> {
    return (await Array.fromAsync(this.pages(resource, options))).flatMap((page) => page.items);
  }

  /** Like `get`, for a caller whose role allows only `list`. */
  async getByListing<T extends KubeObject>(
    resource: Resource<T>,
    { name, namespace }: ObjectName,
  ): Promise<T | undefined> {
    // The names of RBAC objects may hold the characters that a selector is built from.
    const fieldSelector = `metadata.name=${name.replaceAll(/[\\,=]/g, "\\$&")}`;
    const items = await unless([404], this.list(resource, { namespace, fieldSelector }));
    // An aggregated API may ignore the selector.
    return items?.find(({ metadata }) => metadata.name === name);
  }

  create<T extends KubeObject>(resource: Resource<T>, body: Body, options: WriteOptions = {}): Promise<T> {
    return this.request({
      method: "POST",
      path: collectionPath(resource, body.metadata.namespace),
      query: { fieldManager: options.manager, dryRun: options.dryRun ? "All" : undefined },
      body: JSON.stringify({ apiVersion: resource.apiVersion, kind: resource.kind, ...body }),
    });
  }

  /** Server-side apply. Give `metadata.uid` to keep it from creating the object anew. */
  apply<T extends KubeObject>(resource: Resource<T>, body: Body, options: ApplyOptions): Promise<T> {
    return this.#apply(resource, body, options, "");
  }

  /** Applies this manager's part of the status. Gives undefined when the object is gone. */
  applyStatus<T extends KubeObject>(
    resource: Resource<T>,
    of: ObjectName,
    status: object,
    manager: string,
    resourceVersion?: string,
  ): Promise<T | undefined> {
    const body = { metadata: { name: of.name, namespace: of.namespace, resourceVersion }, status };
    return unless([404], this.#apply(resource, body, { manager }, "/status"));
  }

  /** A JSON merge patch, or an RFC 6902 patch when it is a list. */
  patch<T extends KubeObject>(
    resource: Resource<T>,
    name: ObjectName,
    patch: JsonRecord | JsonRecord[],
    options: WriteOptions = {},
  ): Promise<T> {
    return this.request({
      method: "PATCH",
      path: objectPath(resource, name),
      query: { fieldManager: options.manager, dryRun: options.dryRun ? "All" : undefined },
      contentType: Array.isArray(patch) ? "application/json-patch+json" : "application/merge-patch+json",
      body: JSON.stringify(patch),
    });
  }

  /** Gives false when there was nothing to delete. */
  async delete(resource: Resource, name: ObjectName, options: DeleteOptions = {}): Promise<boolean> {
    const { uid, resourceVersion, propagationPolicy = "Background" } = options;
    const body = JSON.stringify({ propagationPolicy, preconditions: { uid, resourceVersion } });
    return (
      (await unless([404], this.request({ method: "DELETE", path: objectPath(resource, name), body }))) !==
      undefined
    );
  }

  #apply<T extends KubeObject>(
    resource: Resource<T>,
    body: Body,
    options: ApplyOptions,
    subresource: string,
  ): Promise<T> {
    return this.request({
      method: "PATCH",
      path: objectPath(resource, body.metadata) + subresource,
      query: {
        fieldManager: options.manager,
        // Each field has one rightful writer, which takes it over from other managers.
        force: "true",
        // An apply refuses unknown fields regardless. This spares the server a second parse, for repeated keys.
        fieldValidation: "Ignore",
        dryRun: options.dryRun ? "All" : undefined,
      },
      contentType: "application/apply-patch+yaml",
      body: toApplyBody({ apiVersion: resource.apiVersion, kind: resource.kind, ...body }),
    });
  }
}
