export interface IndexerJob {
  /** What the documents are filed under. */
  repo: string;
  /** Where they are read. For a fleet's clone, that is not `repo`. */
  checkout: string;
  /** The briefs that are about to be looked up. */
  tasks: string[];
  /** False for a caller that will be gone long before that could be done. */
  embedsDocuments: boolean;
}

export interface IndexerRequest {
  id: number;
  job: IndexerJob;
}

export interface IndexerReply {
  id: number;
  /** What could not be done, as whole sentences. */
  problem?: string;
}
