import type { CallResult } from "../../src/index.ts";
import { flights, leg, passenger, reservation, user } from "./records.ts";

export interface ScriptedCall {
  readonly tool: string;
  readonly args: Record<string, unknown>;
  /** What the tool returns, if it runs. */
  readonly output: string;
  readonly status: Extract<CallResult["status"], "succeeded" | "failed" | "refused">;
  readonly refusedBy: string | undefined;
}

function call(tool: string, args: ScriptedCall["args"], result: string | object, refusedBy?: string): ScriptedCall {
  const output = typeof result === "string" ? result : JSON.stringify(result);
  const status = refusedBy ? "refused" : output.startsWith("Error") ? "failed" : "succeeded";
  return { tool, args, output, status, refusedBy };
}

const DIRECT = JSON.stringify(flights(2));
const ONE_STOP = JSON.stringify(Array.from({ length: 6 }, () => flights(2)));

/** The 25 calls of one customer's visit, which reach every rule of the policy. No two customers share an id. */
export function visit(customer: number): ScriptedCall[] {
  const user_id = `customer_${customer}`;
  const id = (letter: string): string => `${letter}${String(customer).padStart(5, "0")}`;
  const record = (letter: string, changes?: object): object => reservation(id(letter), user_id, changes);
  const lookUp = (letter: string, result: string | object): ScriptedCall =>
    call("get_reservation_details", { reservation_id: id(letter) }, result);
  const profile = user(user_id, [..."ABCDEF"].map(id));
  const route = (date: string): ScriptedCall["args"] => ({ origin: "DEN", destination: "BOS", date });
  const payment_id = "credit_card_4410021";
  const change = (letter: string, cabin: string): ScriptedCall["args"] => ({
    reservation_id: id(letter),
    cabin,
    flights: [leg(10), leg(3)],
    payment_id,
  });
  const booking = (...payments: string[]): ScriptedCall["args"] => ({
    user_id,
    origin: "DEN",
    destination: "BOS",
    flight_type: "one_way",
    cabin: "economy",
    flights: [leg(11)],
    passengers: [passenger(0), passenger(1)],
    payment_methods: payments.map((payment) => ({ payment_id: payment, amount: 151 })),
    total_baggages: 1,
    nonfree_baggages: 0,
    insurance: "no",
  });
  const bags = { total_baggages: 3, nonfree_baggages: 1 };
  const passengers = [passenger(0), passenger(2)];
  const basic = { cabin: "basic_economy" };
  const cancelled = { insurance: "yes", status: "cancelled" };
  return [
    call("get_user_details", { user_id }, profile),
    lookUp("X", "Error: reservation not found"),
    lookUp("A", record("A", basic)),
    lookUp("B", record("B")),
    lookUp("C", record("C", { cabin: "business" })),
    lookUp("D", record("D")),
    call("search_direct_flight", route("2024-05-24"), DIRECT),
    call("search_onestop_flight", route("2024-05-24"), ONE_STOP),
    call("update_reservation_flights", change("A", basic.cabin), record("A", basic), "basic-economy-keeps-its-flights"),
    call("calculate", { expression: "2 * (150 - 142 - 118)" }, "-220.0"),
    call("update_reservation_flights", change("B", "economy"), record("B")),
    call("update_reservation_baggages", { reservation_id: id("B"), ...bags, payment_id }, record("B", bags)),
    call("update_reservation_passengers", { reservation_id: id("D"), passengers }, record("D", { passengers })),
    call("cancel_reservation", { reservation_id: id("Y") }, record("Y", cancelled), "cancel-needs-a-ground"),
    lookUp("E", record("E", { insurance: "yes" })),
    call("cancel_reservation", { reservation_id: id("E") }, record("E", cancelled)),
    lookUp("F", record("F")),
    call("search_direct_flight", route("2024-05-25"), DIRECT),
    call("search_direct_flight", route("2024-05-26"), DIRECT),
    call("get_user_details", { user_id }, profile),
    call("calculate", { expression: "2 * 151" }, "302.0"),
    call(
      "book_reservation",
      booking("certificate_6630043", "certificate_7740054"),
      record("G"),
      "one-certificate-a-booking",
    ),
    call("book_reservation", booking("certificate_6630043", payment_id), record("H")),
    call("send_certificate", { user_id, amount: 100 }, `A certificate of 100 was added for ${user_id}.`),
    call("transfer_to_human_agents", { summary: "Wants to change a basic economy flight." }, "Transfer successful"),
  ];
}

/** A visit without its hand-over, which the policy allows only once, so that one conversation can hold many. */
export function repeatableVisit(customer: number): ScriptedCall[] {
  return visit(customer).slice(0, -1);
}

export const AIRLINE_TOOLS: readonly string[] = [...new Set(visit(0).map(({ tool }) => tool))];
