/** Why a model cannot be pipelined. A session warns of this, and runs the model as it is. */
export class PipelineRefusal extends Error {
  constructor(
    readonly reason: string,
    readonly advice: string,
  ) {
    super(`${reason}. ${advice}.`);
  }
}
