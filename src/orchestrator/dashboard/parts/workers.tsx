/** @jsxImportSource ../jsx */
import type { Mirror } from "../../service/mirror.ts";
import type { FleetWorker } from "../../shapes.ts";
import type { Markup } from "../jsx/jsx-runtime.ts";
import { headline } from "../text/format.ts";
import { workflowPath } from "../text/paths.ts";
import { Card, Empty, Time } from "./blocks.tsx";
import { Command } from "./controls.tsx";

function Row({ worker, mirror }: { worker: FleetWorker; mirror: Mirror }): Markup {
  const { id, host, status, slots, workflows, started_at } = worker;
  return (
    <li id={`worker.${id}`}>
      <div class="what">
        <strong>
          {host} {status === "draining" && <span class="tag waiting">draining</span>}
        </strong>
        <small>
          {workflows.length} of {slots} in use · started <Time at={started_at} />
        </small>
        {workflows.map((each) => (
          <a href={workflowPath(each)}>{headline(mirror.findWorkflow(each)?.purpose ?? each)}</a>
        ))}
      </div>
    </li>
  );
}

export function Workers({ workers, mirror }: { workers: readonly FleetWorker[]; mirror: Mirror }): Markup {
  return (
    <Card title="Workers" aside={workers.length > 0 && `${workers.length} up`}>
      {workers.length > 0 ? (
        <ul class="rows">
          {workers.map((worker) => (
            <Row worker={worker} mirror={mirror} />
          ))}
        </ul>
      ) : (
        <Empty>
          None is up, so workflows with a repo's URL wait. <Command text="phase-orchestrator worker" />
        </Empty>
      )}
    </Card>
  );
}
