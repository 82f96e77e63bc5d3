/** Somewhere to send text, such as `process.stdout`. */
export interface TextSink {
  write(text: string): unknown;
}
