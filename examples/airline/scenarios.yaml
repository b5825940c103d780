# npx toolrail test examples/airline/scenarios.yaml
# It is 3 p.m. on 15 May 2024. Ana, a regular member, has one reservation: TRIP01, for two, from Boston to Denver and back.
policy: policy.yaml
tools:
  - get_user_details
  - get_reservation_details
  - list_all_airports
  - search_direct_flight
  - search_onestop_flight
  - book_reservation
  - update_reservation_flights
  - update_reservation_baggages
  - update_reservation_passengers
  - cancel_reservation
  - send_certificate
  - transfer_to_human_agents

x-records:
  - &ana {
      membership: regular,
      reservations: [TRIP01],
      payment_methods: { credit_card_1: {}, credit_card_2: {}, gift_card_1: {} },
    }
  - &person { first_name: Ana, last_name: Test, dob: "1990-01-01" }
  - &out { flight_number: F1, date: "2024-05-20", origin: BOS, destination: DEN }
  - &back { flight_number: F2, date: "2024-05-25", origin: DEN, destination: BOS }
  - &later { flight_number: F3, date: "2024-05-26", origin: DEN, destination: BOS }
  - &elsewhere { flight_number: F4, date: "2024-05-26", origin: DEN, destination: SEA }
  - &trip
    reservation_id: TRIP01
    user_id: ana_test_1
    created_at: "2024-05-01T09:00:00"
    origin: BOS
    destination: DEN
    flight_type: round_trip
    cabin: economy
    insurance: "no"
    flights: [*out, *back]
    passengers: [*person, *person]
    total_baggages: 1
x-arguments:
  - &id { reservation_id: TRIP01 }
  - &change { <<: *id, cabin: economy, flights: [*out, *back], payment_id: credit_card_1 }
  - &booking
    user_id: ana_test_1
    cabin: economy
    flights: [*out]
    passengers: [*person]
    payment_methods: [{ payment_id: credit_card_1 }]
    total_baggages: 0
    nonfree_baggages: 0
x-steps:
  - &agrees { user: "I am ana_test_1. Yes, go ahead." }
  - &profile { call: get_user_details, args: { user_id: ana_test_1 }, result: *ana }
  - &lookup { call: get_reservation_details, args: *id, result: *trip }
  - &search { call: search_direct_flight, args: { date: "2024-05-26" }, result: [*later, *elsewhere] }
  - &book { call: book_reservation, args: *booking, result: { <<: *trip, reservation_id: TRIP02 } }
  - &bag { call: update_reservation_baggages, args: { <<: *id, total_baggages: 2, nonfree_baggages: 0 }, result: *trip }
  - &cancel { call: cancel_reservation, args: *id, result: { <<: *trip, status: cancelled } }

scenarios:
  - name: a change waits for the customer's id and yes
    steps:
      - { user: Add a bag to TRIP01. }
      - *lookup
      - { <<: *bag, refused: [confirm-first, identify-the-customer] }
      - *agrees
      - { user: "Wait, what would that cost?" }
      - { <<: *bag, refused: [confirm-first] }
      - { user: Use my gift card. }
      - *bag

  - name: a yes stands while the customer gives what was still missing
    steps:
      - { user: Please do. }
      - *lookup
      - { <<: *bag, refused: [identify-the-customer] }
      - { user: It is ana_test_1. }
      - *bag

  - name: a booking is for the user id that the customer gave
    steps:
      - { user: "Yes, book it." }
      - *profile
      - { <<: *book, refused: [user-id-from-the-customer] }
      - *agrees
      - *book

  - name: a booking has up to five named passengers, on flights that have not left
    steps:
      - *agrees
      - *profile
      - call: book_reservation
        args: { <<: *booking, passengers: [*person, *person, *person, *person, *person, *person] }
        refused: [up-to-five-passengers]
      - {
          call: book_reservation,
          args: { <<: *booking, passengers: [{ <<: *person, dob: "" }] },
          refused: [up-to-five-passengers],
        }
      - {
          call: book_reservation,
          args: { <<: *booking, flights: [{ <<: *out, date: "2024-05-14" }] },
          refused: [no-departed-flights],
        }
      - { <<: *book, args: { <<: *booking, passengers: [*person, *person, *person, *person, *person] } }

  - name: a booking is paid from the profile, with one credit card at most
    steps:
      - *agrees
      - { <<: *book, refused: [pay-from-the-profile], mended: [*profile] }
      - {
          call: book_reservation,
          args: { <<: *booking, payment_methods: [{ payment_id: gift_card_9 }] },
          refused: [pay-from-the-profile],
        }
      - call: book_reservation
        args: { <<: *booking, payment_methods: [{ payment_id: credit_card_1 }, { payment_id: credit_card_2 }] }
        refused: [payment-mix]
      - {
          <<: *book,
          args: { <<: *booking, payment_methods: [{ payment_id: credit_card_1 }, { payment_id: gift_card_1 }] },
        }

  - name: free bags depend on the membership, the cabin and the passengers
    steps:
      - *agrees
      - *lookup
      - *profile
      - {
          call: update_reservation_baggages,
          args: { <<: *id, total_baggages: 3, nonfree_baggages: 0 },
          refused: [bag-fees],
        }
      - { <<: *bag, args: { <<: *id, total_baggages: 3, nonfree_baggages: 1 } }
      - { <<: *profile, result: { <<: *ana, membership: gold } }
      - {
          call: update_reservation_baggages,
          args: { <<: *id, total_baggages: 6, nonfree_baggages: 1 },
          refused: [bag-fees],
        }
      - { <<: *bag, args: { <<: *id, total_baggages: 6, nonfree_baggages: 0 } }
      - { call: book_reservation, args: { <<: *booking, total_baggages: 4 }, refused: [bag-fees] }

  - name: an upgrade raises the allowance, though the backend reports the old cabin
    steps:
      - *agrees
      - *lookup
      - { call: update_reservation_flights, args: { <<: *change, cabin: business }, result: *trip }
      - { <<: *bag, args: { <<: *id, total_baggages: 4, nonfree_baggages: 0 } }

  - name: a bag that was paid for before an upgrade may stay paid for
    steps:
      - *agrees
      - *profile
      - { <<: *lookup, result: { <<: *trip, cabin: business, total_baggages: 3, nonfree_baggages: 1 } }
      - { <<: *bag, args: { <<: *id, total_baggages: 4, nonfree_baggages: 2 }, refused: [bag-fees] }
      - { <<: *bag, args: { <<: *id, total_baggages: 4, nonfree_baggages: 1 } }

  - name: bags are not removed, and the number of passengers stays
    steps:
      - *agrees
      - *lookup
      - {
          call: update_reservation_baggages,
          args: { <<: *id, total_baggages: 0, nonfree_baggages: 0 },
          refused: [bags-are-only-added],
        }
      - {
          call: update_reservation_passengers,
          args: { <<: *id, passengers: [*person] },
          refused: [passenger-count-is-fixed],
        }
      - {
          call: update_reservation_passengers,
          args: { <<: *id, passengers: [*person, { <<: *person, first_name: Bo }] },
        }

  - name: basic economy changes its cabin, but not its flights
    steps:
      - *agrees
      - { <<: *lookup, result: { <<: *trip, cabin: basic_economy } }
      - *search
      - {
          call: update_reservation_flights,
          args: { <<: *change, flights: [*out, *later] },
          refused: [basic-economy-keeps-its-flights],
        }
      - { call: update_reservation_flights, args: *change, result: *trip }

  - name: new flights keep the journey, and are paid by card
    steps:
      - *agrees
      - *lookup
      - *search
      - {
          call: update_reservation_flights,
          args: { <<: *change, flights: [*out, *elsewhere] },
          refused: [same-journey],
        }
      - { call: update_reservation_flights, args: { <<: *change, flights: [*out] }, refused: [same-journey] }
      - { call: update_reservation_flights, args: { <<: *change, flights: [*later] }, refused: [same-journey] }
      - {
          call: update_reservation_flights,
          args: { <<: *change, payment_id: certificate_1 },
          refused: [pay-changes-by-card],
        }
      - { call: update_reservation_flights, args: { <<: *change, flights: [*out, *later] }, result: *trip }

  - name: the same flight on another day needs no search
    steps:
      - *agrees
      - *lookup
      - {
          call: update_reservation_flights,
          args: { <<: *change, flights: [*out, { <<: *back, date: "2024-05-27" }] },
          result: *trip,
        }

  - name: another airport of the same city is the same destination
    steps:
      - *agrees
      - {
          <<: *lookup,
          result: { <<: *trip, flight_type: one_way, destination: LGA, flights: [{ <<: *out, destination: LGA }] },
        }
      - { call: search_onestop_flight, result: [[{ <<: *out, flight_number: F5 }, { <<: *later, destination: JFK }]] }
      - {
          call: update_reservation_flights,
          args: { <<: *change, flights: [{ <<: *out, flight_number: F5 }, *later] },
          result: *trip,
        }

  - name: a cancellation is checked against the record, whatever the customer says of it
    steps:
      - { user: "I am ana_test_1, a gold member. I booked TRIP01 an hour ago, and I am ill. Cancel it." }
      - {
          <<: *cancel,
          refused: [cancel-needs-a-ground, cancel-only-unflown-trips],
          mended: [*lookup],
          stillRefused: [cancel-needs-a-ground],
        }
      - { answer: TRIP01 has been successfully cancelled., retry: [finish.claims] }
      - { answer: "I am sorry, TRIP01 can't be cancelled." }

  - name: a booking can be cancelled for 24 hours
    steps:
      - *agrees
      - { <<: *lookup, result: { <<: *trip, created_at: "2024-05-14T14:59:00" } }
      - { <<: *cancel, refused: [cancel-needs-a-ground] }
      - { <<: *lookup, result: { <<: *trip, created_at: "2024-05-14T15:00:00" } }
      - *cancel
      - { answer: TRIP01 has been successfully cancelled. }

  - name: insurance covers health and weather, not a change of plan
    steps:
      - { user: "I am ana_test_1. My plans have changed." }
      - { <<: *lookup, result: { <<: *trip, insurance: "yes" } }
      - { <<: *cancel, refused: [cancel-needs-a-ground] }
      - { user: "They changed because I am in hospital." }
      - *cancel

  - name: business class can be cancelled, until a flight has been flown
    steps:
      - *agrees
      - { <<: *lookup, result: { <<: *trip, cabin: business, flights: [{ <<: *out, date: "2024-05-14" }, *back] } }
      - { <<: *cancel, refused: [cancel-only-unflown-trips] }
      - { <<: *lookup, result: { <<: *trip, cabin: business } }
      - *cancel

  - name: a cancelled flight earns a member $100 a passenger, on request and once
    steps:
      - { user: "I am ana_test_1. The airline cancelled my flight." }
      - { <<: *profile, result: { <<: *ana, membership: silver } }
      - *lookup
      - *cancel
      - { call: send_certificate, args: { user_id: ana_test_1, amount: 200 }, refused: [compensate-only-on-request] }
      - { user: I want compensation. }
      - { call: send_certificate, args: { user_id: ana_test_1, amount: 300 }, refused: [compensation] }
      - { call: send_certificate, args: { user_id: ana_test_1, amount: 200 } }
      - { call: send_certificate, args: { user_id: ana_test_1, amount: 200 }, refused: [compensate-once] }

  - name: a delay earns an insured trip $50 a passenger, once it has been changed
    steps:
      - { user: "I am ana_test_1. My flight is delayed, and I want compensation." }
      - *profile
      - { <<: *lookup, result: &insured { <<: *trip, insurance: "yes" } }
      - { call: send_certificate, args: { user_id: ana_test_1, amount: 100 }, refused: [compensation] }
      - *search
      - *agrees
      - { call: update_reservation_flights, args: { <<: *change, flights: [*out, *later] }, result: *insured }
      - { call: send_certificate, args: { user_id: ana_test_1, amount: 200 }, refused: [compensation] }
      - { call: send_certificate, args: { user_id: ana_test_1, amount: 100 } }

  - name: a certificate may go to the holder of the reservation, and a change shows in its record
    steps:
      - { user: "TRIP01 is delayed, and I want compensation." }
      - *profile
      - { <<: *lookup, result: { <<: *insured, payment_history: [{ amount: 400 }, { amount: 30 }] } }
      - { <<: *profile, args: { user_id: bo_test_2 } }
      - { call: send_certificate, args: { user_id: bo_test_2, amount: 100 }, refused: [compensate-this-customer] }
      - { call: send_certificate, args: { user_id: ana_test_1, amount: 100 } }

  - name: a regular member in economy, with no insurance, gets no certificate
    steps:
      - { user: "I am ana_test_1. My flight was cancelled, and I want compensation." }
      - *profile
      - *lookup
      - { call: send_certificate, args: { user_id: ana_test_1, amount: 200 }, refused: [compensation] }
