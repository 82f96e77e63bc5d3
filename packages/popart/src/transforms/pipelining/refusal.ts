/** Why a model cannot be pipelined. A session warns of this, and runs the model as it is. */
export class PipelineRefusal extends Error {
  constructor(reason: string, advice: string) {
    super(`${reason}. ${advice}.`);
  }
}
