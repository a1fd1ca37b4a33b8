/** Health, meters, the actuator endpoint and observation. Each is left out when its library is absent. */
@NullMarked
package io.penstock.actuate;

import org.jspecify.annotations.NullMarked;
