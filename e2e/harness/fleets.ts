/** How many fleets run side by side. Tests mostly wait, so this is more than the two cores that they are sized for. */
export const FLEETS = process.env.FLEETWARD_E2E_DIR ? 1 : 3;
