version: 1
name: enrolment
failure: text.startsWith('No plan')
readOnly: [list_insurance_plans, get_plan_details]
rules:
  list-first:
    tools: enroll_in_plan
    after: list_insurance_plans
  review-this-plan:
    tools: enroll_in_plan
    after: { tool: get_plan_details, same: plan_id }
  enroll-once:
    tools: enroll_in_plan
    limit: { max: 1, count: successes }
