import core from "@langchain/core/package.json" with { type: "json" };
import langgraph from "@langchain/langgraph/package.json" with { type: "json" };
import { checkPeer } from "../../runtime/peers.ts";

/** The two packages that every LangChain host needs. */
export function checkVersions(): void {
  checkPeer("@langchain/core", core);
  checkPeer("@langchain/langgraph", langgraph);
}
