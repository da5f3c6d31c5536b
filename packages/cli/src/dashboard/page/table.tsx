import type { ComponentChildren, VNode } from "preact";

interface TableProps {
  label: string;
  columns: string[];
  children: ComponentChildren;
}

/** Its frame takes the focus, so that the keyboard can scroll a wide table. */
export function Table({ label, columns, children }: TableProps): VNode {
  return (
    <div class="scroll" tabIndex={0} role="group" aria-label={label}>
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th scope="col">{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
