// Made-up records, in the shape and about the size of those that the tau-bench airline tools return.

export function passenger(seat: number) {
  return { first_name: `Passenger${seat}`, last_name: "Example", dob: `198${seat}-04-12` };
}

export function leg(flight: number) {
  return { flight_number: `HAT${100 + flight}`, date: "2024-05-24" };
}

export function user(id: string, reservations: readonly string[]) {
  return {
    name: { first_name: "Passenger0", last_name: "Example" },
    address: { address1: "1 Example Street", address2: "Suite 200", city: "Denver", country: "USA", zip: "80201" },
    email: `${id}@example.com`,
    dob: "1980-04-12",
    payment_methods: {
      credit_card_4410021: { source: "credit_card", brand: "visa", last_four: "0021", id: "credit_card_4410021" },
      gift_card_5520032: { source: "gift_card", amount: 180, id: "gift_card_5520032" },
      certificate_6630043: { source: "certificate", amount: 250, id: "certificate_6630043" },
      certificate_7740054: { source: "certificate", amount: 100, id: "certificate_7740054" },
    },
    saved_passengers: [passenger(1), passenger(2)],
    membership: "silver",
    reservations,
  };
}

export function reservation(id: string, userId: string, changes: object = {}) {
  return {
    reservation_id: id,
    user_id: userId,
    origin: "DEN",
    destination: "BOS",
    flight_type: "round_trip",
    cabin: "economy",
    flights: [
      { origin: "DEN", destination: "ORD", ...leg(1), price: 142 },
      { origin: "ORD", destination: "BOS", ...leg(2), price: 118 },
      { origin: "BOS", destination: "DEN", ...leg(3), price: 187 },
    ],
    passengers: [passenger(0), passenger(1)],
    payment_history: [{ payment_id: "credit_card_4410021", amount: 894 }],
    created_at: "2024-05-03T09:41:27",
    total_baggages: 1,
    nonfree_baggages: 0,
    insurance: "no",
    ...changes,
  };
}

export function flights(count: number) {
  return Array.from({ length: count }, (_, index) => ({
    ...leg(10 + index),
    origin: "DEN",
    destination: "BOS",
    scheduled_departure_time_est: "07:00:00",
    scheduled_arrival_time_est: "11:30:00",
    status: "available",
    available_seats: { basic_economy: 11, economy: 6 + index, business: 3 },
    prices: { basic_economy: 84, economy: 150 + index, business: 420 },
  }));
}
