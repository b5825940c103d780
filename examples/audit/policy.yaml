# A shop's returns desk.
version: 1
name: returns-desk
failure: text.startsWith('Error')
rules:
  refund-delivered-orders:
    tools: refund_order
    message: Only an order that was delivered can be refunded.
    after:
      tool: get_order
      same: order_id
      where: prior.result.status == 'delivered'
  refund-at-most-the-total:
    tools: refund_order
    message: A refund can't be more than the order's total.
    after:
      tool: get_order
      same: order_id
      where: args.amount <= prior.result.total
  refund-once:
    tools: refund_order
    limit: { max: 1, per: order_id, count: successes }
  small-vouchers:
    tools: send_voucher
    message: A voucher is worth 20 at most.
    allow: args.amount <= 20
  no-personal-data-in-notes:
    tools: add_note
    noPii: true
  approve-large-refunds:
    tools: refund_order
    when: args.amount > 500
    approve: true
