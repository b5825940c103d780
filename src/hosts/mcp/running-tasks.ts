import type { Ending } from "../../engine/ending.ts";
import { endingOf } from "./ending-of.ts";
import { type Fields, fields, type Reply } from "./json-rpc.ts";

/** The requests whose replies can show how a task ended. */
export const TASK_METHODS = ["tasks/get", "tasks/result", "tasks/cancel"];

/** Calls that the server answered with a task. The handle is no success: the call ends when its result is fetched. */
export class RunningTasks {
  private readonly finishers = new Map<unknown, (ending: Ending) => Promise<void>>();

  /** Whether the reply is a task. */
  watch(reply: Reply, finish: (ending: Ending) => Promise<void>): boolean {
    if ("error" in reply) return false;
    const { taskId } = reply.result.resultType === "task" ? reply.result : fields(reply.result.task);
    if (taskId !== undefined) this.finishers.set(taskId, finish);
    return taskId !== undefined;
  }

  async observe(method: string, { taskId }: Fields, reply: Reply): Promise<void> {
    const finish = this.finishers.get(taskId);
    const ending = finish && taskEnding(method, reply);
    if (!ending) return;
    this.finishers.delete(taskId);
    await finish(ending);
  }

  async abandon(thrown: Error): Promise<void> {
    await Promise.all([...this.finishers.values()].map((finish) => finish({ thrown })));
    this.finishers.clear();
  }
}

function taskEnding(method: string, reply: Reply): Ending | undefined {
  if (method === "tasks/result") return endingOf(reply);
  if ("error" in reply) return undefined;
  const { status, result } = reply.result;
  if (status === "completed" && result) return endingOf({ result: fields(result) });
  if (status === "failed" || status === "cancelled") return { thrown: new Error(`The task ended as ${status}.`) };
  return undefined;
}
